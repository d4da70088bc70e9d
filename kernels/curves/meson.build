programs += ['curves/sweep']
