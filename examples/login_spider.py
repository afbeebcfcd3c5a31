"""Scrape a catalogue behind a login: SHOP=https://shop.example/ PASSWORD=... antcrawl run login_spider.py"""

import os

import antcrawl

SHOP = os.environ["SHOP"]
FIELDS = {"username": "ann", "password": os.environ["PASSWORD"]}
spider = antcrawl.Spider(SHOP + "catalogue/", login_url=SHOP + "login/", login_field=FIELDS)


@spider.on()
def catalogue(page):
    for row in page.select("li.item"):
        page.follow(f"/api/items/{row.attr('data-id')}/", label="item", context={"name": row.text})
    if page.select_one("form.next"):
        page.submit("form.next")


@spider.on("item")
def item(page):
    page.emit(page.context | page.json())
