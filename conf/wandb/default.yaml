mode: disabled  # or offline, online
project: graphclust
entity: null
group: null  # null is the sweep's name
