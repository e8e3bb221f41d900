from nirclf.cli.main import main

main()
