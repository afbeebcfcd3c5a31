"""Small PDFs, written by hand."""


def pdf(*pages, info="", trailer=""):
    """Each page is its text, then the URLs that it links to."""
    objects = ["<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>", f"<<{info}>>"]
    for text, *urls in pages:
        stream = f"BT /F 12 Tf 20 700 Td ({text}) Tj ET"
        links = "".join(f"<</Subtype/Link/Rect[0 0 9 9]/A<</S/URI/URI({url})>>>>" for url in urls)
        objects.append(f"<</Length {len(stream)}>>stream\n{stream}\nendstream")
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources<</Font<</F 3 0 R>>>>"
            f"/Contents {len(objects)} 0 R/Annots[{links}]>>"
        )
    kids = " ".join(f"{6 + 2 * number} 0 R" for number in range(len(pages)))
    objects[1] = f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"
    data, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(data):010} 00000 n \n"
        data += f"{number} 0 obj\n{body}\nendobj\n"
    end = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R/Info 4 0 R{trailer}>>\nstartxref\n{len(data)}\n%%EOF\n"
    return (data + table + end).encode("latin-1")


def encrypted_pdf():
    keys = f"/O<{'11' * 32}>/U<{'22' * 32}>"
    return pdf(["Secret"], trailer=f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4{keys}>>")
