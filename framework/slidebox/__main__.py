from slidebox.cli.app import main

main()
