FROM python:3.13-slim

WORKDIR /src
COPY pyproject.toml requirements-dev.txt README.md LICENSE ./
COPY src src
RUN pip install --no-cache-dir --constraint requirements-dev.txt '.[cluster]' && useradd --create-home antcrawl

USER antcrawl
WORKDIR /home/antcrawl
ENTRYPOINT ["antcrawl"]
CMD ["--help"]
