#!/usr/bin/env python
from coordination.cli import main

if __name__ == "__main__":
    main()
