import sys

from zoo_tools.cli import main

sys.exit(main())
