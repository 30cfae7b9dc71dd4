"""Adds or removes a DENY for clients that do not sign in: `deny|undeny OPERATION topic|group|broker NAME`."""

import os
import sys

from confluent_kafka.admin import (  # type: ignore[attr-defined]
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    AdminClient,
    ResourcePatternType,
    ResourceType,
)

verb, operation, kind, name = sys.argv[1:]
admin = AdminClient({"bootstrap.servers": os.environ["KAFKA_BROKERS"]})
subject = (ResourceType[kind.upper()], name, ResourcePatternType.LITERAL, "User:ANONYMOUS", "*")
denial = (*subject, AclOperation[operation.upper()], AclPermissionType.DENY)

if verb == "deny":
    # A resource that has any ACL allows nothing else by default.
    the_rest = AclBinding(*subject, AclOperation.ALL, AclPermissionType.ALLOW)
    results = list(admin.create_acls([the_rest, AclBinding(*denial)]).values())
else:
    results = list(admin.delete_acls([AclBindingFilter(*denial)]).values())
for result in results:
    result.result()
