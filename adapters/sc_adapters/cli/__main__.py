from sc_adapters.cli import console

console()
