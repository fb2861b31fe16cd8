"""Private helpers shared by every layer."""
