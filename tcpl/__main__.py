from tcpl.cli import main

main()
