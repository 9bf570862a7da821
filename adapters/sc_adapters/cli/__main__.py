import sys

from sc_adapters.cli import main

sys.exit(main())
