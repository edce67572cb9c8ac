from pctl_cli.main import main

main()
