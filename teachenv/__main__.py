from teachenv.cli import main

raise SystemExit(main())
