# The full image has a C compiler, for the HTML scanner.
FROM python:3.13 AS build

WORKDIR /src
COPY pyproject.toml hatch_build.py requirements-dev.txt README.md LICENSE ./
COPY src src
RUN python -m venv /opt/antcrawl && /opt/antcrawl/bin/pip install --no-cache-dir --constraint requirements-dev.txt '.[cluster]'

FROM python:3.13-slim

COPY --from=build /opt/antcrawl /opt/antcrawl
ENV PATH=/opt/antcrawl/bin:$PATH
RUN useradd --create-home antcrawl
USER antcrawl
WORKDIR /home/antcrawl
ENTRYPOINT ["antcrawl"]
CMD ["--help"]
