import arena
from arena_plugins.losses.pointwise import Square


@arena.hookimpl
def arena_losses() -> dict[str, type]:
    return {"square": Square}
