"""A person against bots: the pages under /play, and the stream that plays their seat."""
