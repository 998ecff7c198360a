from setuptools import setup

# Without package_dir, an editable install uses an import hook that Hydra's plugin scan cannot see.
setup(package_dir={"": "."})
