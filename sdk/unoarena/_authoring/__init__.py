"""Loading an author's bot and playing it on their own machine."""
