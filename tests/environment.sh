# Enters build/venv, after making it and installing the build and test tools. Source it with bash,
# from the root of the checkout.
[[ -f build/venv/bin/activate ]] || python3 -m venv build/venv
source build/venv/bin/activate
pip install --quiet --group build --group test
