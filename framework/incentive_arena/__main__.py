from incentive_arena.cli import main

main(prog_name="arena")
