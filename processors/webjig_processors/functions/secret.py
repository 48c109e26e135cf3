"""Passwords and tokens, kept out of templates."""

from webjig.plugin import function
from webjig.plugin.helpers import SecretName, secrets


@function
def secret(name: SecretName) -> str:
    """Stands for a value from `webjig secret set` or `WEBJIG_SECRET_name`, as in `{'password': secret('SHOP')}`.

    It gives a placeholder, which becomes the value only as a request is sent or a field is filled. So it
    can be joined to other text, but not cut or changed.
    """
    secrets.value_of(name)
    return secrets.placeholder(name)
