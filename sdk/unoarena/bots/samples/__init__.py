"""Bots as a beginner might write them. Each file stands alone, so it can be copied or submitted."""
