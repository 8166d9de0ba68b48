from kirto_web.cli import main

main()
