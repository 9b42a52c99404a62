"""What only a network allows: its nodes can be split, removed and replaced."""
