from webjig.cli.main import main

main()
