subdir('report')
subdir('experiments')
subdir('heddle')
