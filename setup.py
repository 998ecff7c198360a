"""Builds pyx_pool's extensions. They are optional: the plugin and the linter install without a compiler."""

from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

NATIVE = Path("pyx_pool/_native")

extensions = cythonize(
    [
        Extension(
            f"pyx_pool._native.{source.stem}",
            [source.as_posix()],
            include_dirs=[NATIVE.as_posix()],
            depends=[header.as_posix() for header in sorted(NATIVE.glob("*.h"))],
            # A fused multiply-add would round PDController's torques differently from NumPy's.
            extra_compile_args=["-O2", "-pthread", "-ffp-contract=off"],
            extra_link_args=["-pthread"],
        )
        for source in sorted(NATIVE.glob("*.pyx"))
    ],
    build_dir="build/cython",
    compiler_directives={"language_level": 3, "cdivision": True, "auto_pickle": False},
)
for extension in extensions:
    extension.optional = True  # cythonize drops this argument

# Without package_dir, an editable install uses an import hook that Hydra's plugin scan cannot see.
setup(package_dir={"": "."}, ext_modules=extensions)
