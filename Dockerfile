FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/kirto \
    && /opt/kirto/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source

FROM python:3.11-slim
# For PDFs in the scripts that Kirto's own fonts lack, such as Chinese and Thai, and for emoji.
RUN apt-get update \
    && apt-get install -y --no-install-recommends fonts-noto-core fonts-noto-cjk fonts-noto-color-emoji \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --create-home kirto && install -d -o kirto -m 700 /data
COPY --from=build /opt/kirto /opt/kirto
ENV PATH=/opt/kirto/bin:$PATH KIRTO_DATA_DIR=/data PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/kirto
VOLUME /data
EXPOSE 8000
CMD ["kirto", "serve", "--host", "0.0.0.0", "--port", "8000"]
