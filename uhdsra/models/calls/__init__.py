"""Models that tell true calls from false."""
