from layering_lint.cli import main

raise SystemExit(main())
