import sys

from stepnote.cli import main

sys.exit(main())
