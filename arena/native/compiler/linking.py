"""Links the instructions of many functions, and optimises them once, into one object file."""

from collections.abc import Iterable
from typing import Any

from llvmlite import binding as llvm
from llvmlite import ir
from numba.core.codegen import CPUCodeLibrary

from arena.native.compiler import settings
from arena.native.object_code import ObjectCode, target_machine

_ADDRESS = "numba.dynamic"  # how the globals start that hold an address from this process
_FREEING = {"NRT_MemInfo_call_dtor"}
_NO_COUNTING = """
    define void @NRT_incref(ptr %owner) alwaysinline { ret void }
    define void @NRT_decref(ptr %owner) alwaysinline { ret void }
"""


class Instructions(CPUCodeLibrary):
    """One function as it was written. numba would optimise it, and again within each caller."""

    def __init__(self, codegen: Any, name: str) -> None:
        super().__init__(codegen, name)
        self.modules: list[llvm.ModuleRef] = []
        self.callees: list[CPUCodeLibrary] = []

    def add_ir_module(self, module: ir.Module) -> None:
        self.modules.append(llvm.parse_assembly(str(module)))

    def add_linking_library(self, library: CPUCodeLibrary) -> None:
        self.callees.append(library)


def object_code(entries: ir.Module, libraries: Iterable[Instructions]) -> ObjectCode:
    """Only the functions that `entries` defines can be called from outside."""
    module = llvm.parse_assembly(str(entries))
    public = {function.name for function in module.functions if not function.is_declaration}
    _link(module, libraries, set())
    if _needs_from_numba(module) <= _FREEING:  # no array is allocated, so none has a count
        module.link_in(llvm.parse_assembly(_NO_COUNTING))
    for symbol in _symbols(module):
        keeps_linkage = symbol.name in public or symbol.name.startswith(("llvm.", _ADDRESS))
        if not (symbol.is_declaration or keeps_linkage):
            symbol.linkage = "internal"
    module.verify()
    machine = target_machine()
    _optimise(module, machine)
    holds_addresses = any(symbol.name.startswith(_ADDRESS) for symbol in module.global_variables)
    is_portable = settings.are_usual() and not holds_addresses
    return ObjectCode(machine.emit_object(module), bool(_needs_from_numba(module)), is_portable)


def _link(module: llvm.ModuleRef, libraries: Iterable[CPUCodeLibrary], linked: set[object]) -> None:
    """Callers come first: LLVM takes from numba's own libraries only what is already called."""
    for library in libraries:
        if library in linked:
            continue
        if isinstance(library, Instructions):
            linked.add(library)
            for part in library.modules:
                module.link_in(part, preserve=True)
            _link(module, library.callees, linked)
        else:
            module.link_in(library._get_module_for_linking(), preserve=True)


def _optimise(module: llvm.ModuleRef, machine: llvm.TargetMachine) -> None:
    options = llvm.create_pipeline_tuning_options(speed_level=2)
    # Cheap passes first shorten the work of the others. They also cancel reference counts, round
    # which no loop would be vectorised.
    tidying = llvm.create_new_module_pass_manager()
    tidying.add_sroa_pass()
    tidying.add_always_inliner_pass()
    tidying.add_instruction_combine_pass()
    tidying.add_simplify_cfg_pass()
    tidying.add_refprune_pass()
    tidying.run(module, llvm.create_pass_builder(machine, options))
    builder = llvm.create_pass_builder(machine, options)
    usual = builder.getModulePassManager()
    usual.add_refprune_pass()
    usual.run(module, builder)


def _symbols(module: llvm.ModuleRef) -> list[llvm.ValueRef]:
    return [*module.functions, *module.global_variables]


def _needs_from_numba(module: llvm.ModuleRef) -> set[str]:
    needed = {symbol.name for symbol in _symbols(module) if symbol.is_declaration}
    return {name for name in needed if name.lower().startswith(("nrt_", "numba", "_numba"))}
