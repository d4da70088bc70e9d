programs += ['compute/self_test']
