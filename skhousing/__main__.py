"""Run the command as ``python -m skhousing``."""

from skhousing._cli import main

if __name__ == "__main__":
    raise SystemExit(main())
