"""Write, test and enter programs that play UNO."""
