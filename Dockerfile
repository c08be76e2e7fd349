FROM python:3.11-slim

RUN useradd --create-home coordination && install -d -m 0700 -o coordination /data
RUN --mount=type=bind,target=/source,rw \
    pip install --no-cache-dir -c /source/constraints.txt /source

USER coordination
WORKDIR /home/coordination
ENV COORDINATION_DATA_DIR=/data
VOLUME /data
EXPOSE 8000
CMD ["coordination", "serve", "--host", "0.0.0.0"]
