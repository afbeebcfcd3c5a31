"""Compiles the HTML scanner while a wheel is built. If that fails, the wheel is plain Python, and works the same.

With the build requirements installed, `python hatch_build.py` compiles it in place.
"""

import os
import runpy
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SOURCES = Path(__file__).resolve().parent / "src"
MODULE = "antcrawl.extract.html.scanner.core"
STEM = MODULE.replace(".", "/")
LIBRARY = STEM + sysconfig.get_config_var("EXT_SUFFIX")


class ScannerHook(BuildHookInterface):
    def initialize(self, version, build_data):
        self.scratch = tempfile.TemporaryDirectory()
        library = (SOURCES if version == "editable" else Path(self.scratch.name)) / LIBRARY
        library.unlink(missing_ok=True)  # one built from older source must not outlive a failure
        if os.environ.get("ANTCRAWL_NO_EXTENSIONS", "") not in ("", "0"):
            return
        # In a process of its own, since a missing compiler fails in many ways, and setuptools may exit.
        code = f"import hatch_build; hatch_build.compile_scanner({str(library)!r})"
        if subprocess.run([sys.executable, "-B", "-c", code], cwd=self.root, check=False).returncode:
            self.app.display_warning("antcrawl's HTML scanner was not compiled. Results are the same, but slower.")
        elif version != "editable":
            build_data["force_include"][str(library)] = LIBRARY
            build_data.update(pure_python=False, infer_tag=True)

    def finalize(self, version, build_data, artifact_path):
        self.scratch.cleanup()


def compile_scanner(library):
    from Cython.Compiler.Main import compile as translate
    from setuptools import Distribution, Extension

    # Run as a file, since antcrawl and its dependencies are not installed yet.
    checksum = runpy.run_path(str((SOURCES / STEM).with_name("__init__.py")))["source_checksum"]()
    with tempfile.TemporaryDirectory() as scratch:
        c_file = str(Path(scratch, "core.c"))
        if translate(f"{SOURCES / STEM}.pyx", output_file=c_file, full_module_name=MODULE).num_errors:
            sys.exit(1)
        extension = Extension(MODULE, [c_file], define_macros=[("SOURCE_CHECKSUM", f"{checksum}UL")])
        if sys.platform != "win32":  # GCC would load a span's two pointers as one vector, and stall on their stores.
            extension.extra_compile_args.append("-fno-tree-slp-vectorize")
        command = Distribution({"ext_modules": [extension]}).get_command_obj("build_ext")
        command.build_lib = command.build_temp = scratch
        command.ensure_finalized()
        command.run()
        Path(library).parent.mkdir(parents=True, exist_ok=True)
        Path(library).unlink(missing_ok=True)  # writing over it would crash the processes that have it loaded
        shutil.copy(Path(scratch, LIBRARY), library)


if __name__ == "__main__":
    compile_scanner(SOURCES / LIBRARY)
