from citygen.cli.main import main

main()
