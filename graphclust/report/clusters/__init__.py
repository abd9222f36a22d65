"""The page that describes one run's clusters."""
