from antcrawl.cli.main import run

run()
