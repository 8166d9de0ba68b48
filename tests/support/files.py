"""Files as people upload and fetch them."""

from hashlib import sha256

from rest_framework.test import APIClient

from kirto.files.custody import store

PDF = b"%PDF-1.7\n1 0 obj <<>> endobj\n% Invoice 1041 of Example Supplies\n%%EOF\n"
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(40)


def value_of(content, name="invoice.pdf", type="application/pdf"):
    """What anyone can write who knows the hash."""
    return {"name": name, "type": type, "size": len(content), "sha256": sha256(content).hexdigest()}


def multipart(content, name, field="file"):
    """A body and its type, as a browser writes them."""
    quoted = name.replace('"', "%22").replace("\n", "%0A")
    head = f'--cut\r\nContent-Disposition: form-data; name="{field}"; filename="{quoted}"\r\n\r\n'
    return head.encode() + content + b"\r\n--cut--\r\n", "multipart/form-data; boundary=cut"


def client_as(user):
    client = APIClient()
    client.force_authenticate(user)
    return client


def upload(user, content=PDF, name="invoice.pdf", expect=201, headers=None):
    reply = client_as(user).generic("POST", "/api/v1/files", *multipart(content, name), headers=headers)
    assert reply.status_code == expect, reply.content
    return reply.json()


def fetch(user, case, file, headers=None):
    """The bytes, or the status of the refusal."""
    reply = client_as(user).get(f"/api/v1/cases/{case}/files/{file['sha256']}", headers=headers)
    return reply.getvalue() if reply.status_code == 200 else reply.status_code


def is_stored(file):
    return store().path(file["sha256"]).exists()
