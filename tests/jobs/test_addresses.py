"""Which addresses count as private. Nothing here opens a connection."""

from ipaddress import ip_address

import pytest

from stepnote import InputError
from stepnote.jobs.outbound import Policy

PRIVATE = """
    127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.9 224.0.0.1
    255.255.255.255 ::1 :: fe80::1 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1
    64:ff9b::10.0.0.1 2002:a00:1:: 2001::1
"""
PUBLIC = [ip_address(text) for text in ("11.0.0.1", "2400::1", "64:ff9b::11.0.0.1")]


@pytest.mark.parametrize("address", PRIVATE.split())
def test_one_private_address_among_public_ones_refuses_the_name(address):
    Policy([]).check("host.example", PUBLIC)
    with pytest.raises(InputError, match="private"):
        Policy([]).check("host.example", [*PUBLIC, ip_address(address)])


def test_the_operator_allows_names_and_networks_and_nothing_beside_them():
    policy = Policy(["LMS.example", "10.1.0.0/16"])
    policy.check("lms.example.", [ip_address("192.168.0.1")])
    policy.check("other.example", [ip_address("10.1.2.3")])
    with pytest.raises(InputError):
        policy.check("lms.example.other.example", [ip_address("10.2.0.1")])
