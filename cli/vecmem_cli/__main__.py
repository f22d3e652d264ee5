from vecmem_cli.main import main

main()
