FROM python:3.11-slim-bookworm AS build
RUN python -m venv /opt/prmplatform
ENV PATH=/opt/prmplatform/bin:$PATH PIP_NO_CACHE_DIR=1
WORKDIR /source
COPY requirements.txt .
RUN pip install --no-deps --requirement requirements.txt
COPY . .
RUN pip install --constraint requirements-dev.txt .

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home prm && install --directory --owner=prm --mode=700 /data /backups
COPY --from=build /opt/prmplatform /opt/prmplatform
ENV PATH=/opt/prmplatform/bin:$PATH PRM_DATA_DIR=/data PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["prmplatform", "serve", "--host", "0.0.0.0"]
