"""Which plug-ins the worker processes must load to have the parts that this process has."""

import sys
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from webjig.crawl.pipeline.chains import CHAINS
from webjig.errors import UsageError
from webjig.language.plugins.function import FUNCTIONS
from webjig.language.plugins.processor import PROCESSORS
from webjig.language.plugins.registry import is_built_in, loaded_as
from webjig.language.plugins.step import STEPS
from webjig.language.template.compiled import Template


def worker_plugins(templates: Sequence[Template]) -> tuple[list[str], str]:
    """The plug-ins that these templates and the chains use, and a digest of their source."""
    modules = {
        module: f"a processor of the {chain.name} chain" for chain in CHAINS for module in chain.modules
    }
    for template in templates:
        listed = {processor["do"] for processor in template.keys.processors}
        automatic = {name for name, processor in PROCESSORS.all().items() if processor.automatic}
        modules |= {
            STEPS.modules[name]: f"the step {name}"
            for name in template.info.steps | template.info.login_steps
        }
        modules |= {FUNCTIONS.modules[name]: f"the function {name}" for name in template.info.functions}
        modules |= {PROCESSORS.modules[name]: f"the processor {name}" for name in listed | automatic}
    plugins, digest = [], sha256()
    for module, part in modules.items():
        if is_built_in(module):
            continue
        file = getattr(sys.modules.get(module), "__file__", None)
        if module == "__main__" or file is None:
            raise UsageError(
                f"{part} is defined in the main program, which worker processes don't run: "
                "put it in a module of its own, and import that or name it in plugins"
            )
        plugins.append(loaded_as(module))
        digest.update(Path(file).read_bytes() if Path(file).is_file() else b"")
    return plugins, digest.hexdigest()
