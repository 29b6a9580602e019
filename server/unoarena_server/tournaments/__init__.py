"""Tournament files, their sizes and timetables, and how their results are ranked."""
