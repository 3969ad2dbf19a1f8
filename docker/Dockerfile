# One run of tcpl in a container. From the repository's root:
#   docker build -f docker/Dockerfile -t tcpl .
FROM python:3.11-slim

COPY pyproject.toml README.md /source/
COPY tcpl /source/tcpl
COPY flows /source/flows
RUN pip install --no-cache-dir /source \
    && useradd --create-home tcpl \
    && install -d -o tcpl -g tcpl /data

USER tcpl
ENV TCPL_HOME=/data/home TCPL_CACHE=/data/cache HF_HOME=/data/models
VOLUME /data
ENTRYPOINT ["tcpl"]
CMD ["--help"]
