"""An organiser's pages, under /console."""
