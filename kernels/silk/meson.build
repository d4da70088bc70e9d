programs += ['silk/base', 'silk/measure', 'silk/threads', 'silk/watch']
