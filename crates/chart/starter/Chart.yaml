apiVersion: v2
name: <CHARTNAME>
description: A web server. Replace this with what the chart installs.
type: application

# Raise this with each change to the chart.
version: 0.1.0

# The image's tag, unless image.tag is set. Keep the quotes, or 1.20 would be read as 1.2.
appVersion: "1.28.0"
