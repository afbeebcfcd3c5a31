"""Scrape a shop: SHOP=https://shop.example/ antcrawl run shop_spider.py --store shop.antcrawl"""

import os

import antcrawl

spider = antcrawl.Spider(os.environ["SHOP"])


@spider.on()
def listing(page):
    for card in page.select(".card"):
        page.follow(card.select_one("a"), label="product", context={"price": card.select_one(".price").text})
    if page.select_one("form.more"):
        page.submit("form.more")


@spider.on("product")
def product(page):
    page.emit({"name": page.select_one("h1").text, **page.context})
